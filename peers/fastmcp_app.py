"""An App written with FastMCP, as its documentation shows.

Usage: fastmcp_app.py [--stdio | --sse]. Otherwise it serves Streamable HTTP at /mcp, on loopback port $PORT.
"""

import os
import socket
import sys

# Both are read on import. Without them the view loads from a CDN and the server asks PyPI for updates.
os.environ["PREFAB_BUNDLED_RENDERER"] = "1"
os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"

import uvicorn
from fastmcp import FastMCP, FastMCPApp
from prefab_ui.actions.mcp import CallTool
from prefab_ui.app import PrefabApp
from prefab_ui.components import Button, Column, Heading, Text

app = FastMCPApp("Plants")


@app.tool()
def water_plant(name: str) -> str:
    """Record that a plant was watered."""
    return f"Watered the {name}."


@app.ui()
def show_plants() -> PrefabApp:
    """Show the plants that need water."""
    with Column(gap=2) as view:
        Heading("Plants")
        Text("The fern needs water.")
        Button("Water the fern", on_click=CallTool(water_plant, arguments={"name": "fern"}))
    return PrefabApp(view=view)


server = FastMCP("plants")
server.add_provider(app)

if "--stdio" in sys.argv:
    server.run(show_banner=False)
else:
    listener = socket.create_server(("127.0.0.1", int(os.environ.get("PORT", "3001"))))
    print(f"peer listening on port {listener.getsockname()[1]}", file=sys.stderr, flush=True)
    http = server.http_app(path="/mcp", transport="sse" if "--sse" in sys.argv else "http")
    uvicorn.Server(uvicorn.Config(http, log_level="warning")).run(sockets=[listener])
