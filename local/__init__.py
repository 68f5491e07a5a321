"""This machine's work trees and note files, read into pinned values. No SQL and no pydantic."""
