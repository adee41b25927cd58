"""The app: Streamlit has the pages and their menu, and mounts the visit in them."""
