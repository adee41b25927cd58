from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.backward.lesson import BackwardLesson

lesson_page(BackwardLesson)
