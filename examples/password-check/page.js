import { BloomFilter } from "pg-bloomfilter";

const form = document.querySelector("form");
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
  if (!blocklist.has(password)) return ["allowed", "Not on the list. This password was not sent."];
  show("waiting", "Asking the server…");
  try {
    const response = await request("confirm", { method: "POST", body: password });
    return (await response.json()).blocked
      ? ["blocked", "On the list, as the server confirmed. Choose another password."]
      : [
          "allowed",
          "Not on the list. It passed the filter, so it was sent to the server to check.",
        ];
  } catch (error) {
    return ["unknown", `Could not check this password: ${error.message}`];
  }
}

try {
  const blocklist = BloomFilter.fromBytes(await (await request("blocklist.bin")).arrayBuffer());
  const { kind, cardinality, bytes } = blocklist.info();
  document.getElementById("summary").textContent =
    `A ${kind} filter of ${cardinality.toLocaleString()} passwords, in ${Math.round(bytes / 1000)} kB.`;
  // Nothing is checked during typing: a good password can start with a blocked one, which would
  // then be sent.
  input.addEventListener("input", () => show("empty", ""));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const password = input.value;
    const result = await judge(blocklist, password);
    if (input.value === password) show(...result);
  });
  form.querySelector("fieldset").disabled = false;
  show("empty", "");
} catch (error) {
  show("unknown", `Could not load the filter: ${error.message}`);
}
