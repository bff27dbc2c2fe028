// Fetches a filter of the customers' emails, and probes it for each argument after the JDBC URL.
// Needs Java 22 or later.
//
//   java --enable-native-access=ALL-UNNAMED -cp postgresql.jar Probe.java URL someone@example.com

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.sql.DriverManager;

public class Probe {
    /** A filter never changes, so threads can share it until it is closed. */
    static final class Filter implements AutoCloseable {
        private static final SymbolLookup LIBRARY =
            SymbolLookup.libraryLookup("libbloomfilter.so.1", Arena.global());
        private static final MethodHandle OPEN = function(
            "bloomfilter_open", FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_LONG, ADDRESS));
        private static final MethodHandle CONTAINS = function(
            "bloomfilter_contains_text",
            FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_LONG, ADDRESS));
        private static final MethodHandle FREE =
            function("bloomfilter_free", FunctionDescriptor.ofVoid(ADDRESS));

        // A bloomfilter_error is an int32_t, and then the message.
        private static final long ERROR_SIZE = 512;
        private static final long MESSAGE_OFFSET = 4;

        private final MemorySegment handle;

        private static MethodHandle function(String name, FunctionDescriptor signature) {
            return Linker.nativeLinker().downcallHandle(LIBRARY.find(name).orElseThrow(), signature);
        }

        /** Checks and copies a value: its bytes, or its hex text. */
        Filter(byte[] value) throws Throwable {
            try (var arena = Arena.ofConfined()) {
                var error = arena.allocate(ERROR_SIZE, JAVA_INT.byteAlignment());
                var data = arena.allocateFrom(JAVA_BYTE, value);
                handle = (MemorySegment) OPEN.invokeExact(data, data.byteSize(), error);
                if (handle.equals(MemorySegment.NULL)) {
                    throw new IllegalArgumentException(error.getString(MESSAGE_OFFSET));
                }
            }
        }

        /** False if the key is certainly absent. */
        boolean mayContain(String key) throws Throwable {
            try (var arena = Arena.ofConfined()) {
                var error = arena.allocate(ERROR_SIZE, JAVA_INT.byteAlignment());
                var text = arena.allocateFrom(JAVA_BYTE, key.getBytes(UTF_8));
                int answer = (int) CONTAINS.invokeExact(handle, text, text.byteSize(), error);
                if (answer < 0) {
                    throw new IllegalArgumentException(error.getString(MESSAGE_OFFSET));
                }
                return answer == 1;
            }
        }

        @Override
        public void close() {
            try {
                FREE.invokeExact(handle);
            } catch (Throwable cause) {
                throw new IllegalStateException(cause);
            }
        }
    }

    public static void main(String[] arguments) throws Throwable {
        try (var connection = DriverManager.getConnection(arguments[0]);
             var query = connection.createStatement();
             var row = query.executeQuery("SELECT bf_agg(email)::bytea FROM customers")) {
            row.next();
            try (var emails = new Filter(row.getBytes(1))) {
                for (int i = 1; i < arguments.length; i++) {
                    boolean passes = emails.mayContain(arguments[i]);
                    System.out.println(arguments[i] + (passes ? ": may be present" : ": absent"));
                }
            }
        }
    }
}
