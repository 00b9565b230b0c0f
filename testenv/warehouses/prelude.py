# Runs before each launcher.

import os
import sys
import threading

import duckdb


def exit_with_parent():
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


threading.Thread(target=exit_with_parent, daemon=True).start()

connect_with_downloads = duckdb.connect


def connect(*args, config=None, **kwargs):
    offline = {"autoinstall_known_extensions": False}
    return connect_with_downloads(*args, config=(config or {}) | offline, **kwargs)


duckdb.connect = connect
