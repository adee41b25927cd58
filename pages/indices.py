from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.indices.lesson import Indices

lesson_page(Indices)
