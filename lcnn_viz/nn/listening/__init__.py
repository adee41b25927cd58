"""PyTorch runs a module, and we listen. These files import PyTorch, so only a trace of a module loads them.

Read them in this order: calls, listener, building, module.
"""
