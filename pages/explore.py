from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.explore.lesson import Explore

lesson_page(Explore)
