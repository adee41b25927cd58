"""Streamlit: the session, the shared controls, and the lesson page."""
