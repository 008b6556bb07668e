// Takes a task from claim to submit through the official MCP SDK: sdk-client.cjs BINARY WORK
const assert = require("node:assert");
const process = require("node:process");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main(command, work) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));
  assert(JSON.stringify(await client.listTools()).length < 8000);
  for (const [name, input] of [
    ["claim", {}],
    ["run", { command: ["sh", "-c", work] }],
    ["submit", { guards: "the greeting" }],
  ]) {
    const result = await client.callTool({ name, arguments: input });
    assert(!result.isError, result.content[0].text);
  }
  await client.close();
}

main(...process.argv.slice(2));
