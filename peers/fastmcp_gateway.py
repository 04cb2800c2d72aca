"""Mounts each server of an mcpServers file in FastMCP without a namespace, and serves stdio.

Usage: fastmcp_gateway.py CONFIG
"""

import json
import sys

from fastmcp import FastMCP
from fastmcp.server import create_proxy

gateway = FastMCP("gateway")
with open(sys.argv[1], encoding="utf-8") as config:
    for name, server in json.load(config)["mcpServers"].items():
        gateway.mount(create_proxy({"mcpServers": {name: server}}))
gateway.run(show_banner=False)
