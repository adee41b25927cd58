from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.channels.lesson import Channels

lesson_page(Channels)
