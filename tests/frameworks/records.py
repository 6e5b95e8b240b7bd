"""Calls and results as JSON. It runs in every framework's environment, so it needs only NumPy."""

import json

import numpy as np


def dumps(value):
    def plain(item):
        if isinstance(item, np.ndarray):
            short = (
                [float(str(cell)) for cell in item.flat]
                if item.dtype.kind == "f"
                else item.ravel().tolist()
            )
            return {"dtype": item.dtype.name, "shape": item.shape, "cells": short}
        return item.decode() if isinstance(item, bytes) else item.item()

    return json.dumps(value, default=plain, separators=(",", ":"))


def loads(line):
    def array(item):
        if "cells" in item:
            return np.array(item["cells"], item["dtype"]).reshape(item["shape"])
        return item

    return json.loads(line, object_hook=array)
