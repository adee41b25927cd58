from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.windows.lesson import Windows

lesson_page(Windows)
