from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.network.lesson import NetworkLesson

lesson_page(NetworkLesson)
