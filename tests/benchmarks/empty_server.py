"""The floor for MCP: a server on the same SDK, whose one tool does nothing."""

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server


async def call_tool(context, parameters):
    return {"content": [{"type": "text", "text": "{}"}]}


async def main():
    server = Server("empty", on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
