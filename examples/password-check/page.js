import { BloomFilter } from "pg-bloomfilter";

const input = document.getElementById("password");
const verdict = document.getElementById("verdict");

function show(state, message) {
  verdict.dataset.state = state;
  verdict.textContent = message;
}

async function request(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** A failure is shown as unknown, never as allowed. */
async function judge(blocklist, password) {
  if (password === "") return ["empty", ""];
  if (!blocklist.has(password)) return ["allowed", "Not on the list. The server was not asked."];
  show("waiting", "Asking the server…");
  try {
    const response = await request("confirm", { method: "POST", body: password });
    return (await response.json()).blocked
      ? ["blocked", "On the list. Choose another password."]
      : ["allowed", "Not on the list. The server ruled out a false positive."];
  } catch (error) {
    return ["unknown", `Could not check this password: ${error.message}`];
  }
}

try {
  const blocklist = BloomFilter.fromBytes(await (await request("blocklist.bin")).arrayBuffer());
  const { kind, cardinality, bytes } = blocklist.info();
  document.getElementById("summary").textContent =
    `A ${kind} filter of ${cardinality.toLocaleString()} passwords, in ${Math.round(bytes / 1000)} kB.`;
  input.addEventListener("input", async () => {
    const password = input.value;
    const result = await judge(blocklist, password);
    if (input.value === password) show(...result);
  });
  input.disabled = false;
  show("empty", "");
} catch (error) {
  show("unknown", `Could not load the filter: ${error.message}`);
}
