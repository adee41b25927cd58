from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.forward.lesson import Forward

lesson_page(Forward)
