from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.picture.lesson import Picture

lesson_page(Picture)
