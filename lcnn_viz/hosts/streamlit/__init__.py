"""The app: Streamlit has the pages, their menu and their prose, and mounts the visit in them."""
