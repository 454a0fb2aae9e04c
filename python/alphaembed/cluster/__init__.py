"""The three steps on a Dask cluster whose workers share a folder.

A task reads files that are finished, and writes new ones, or the same bytes as any earlier try of it. So Dask
can run any task again when a worker dies.
"""
