from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.paper.lesson import Paper

lesson_page(Paper)
