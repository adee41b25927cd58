from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.start.lesson import Start

lesson_page(Start)
