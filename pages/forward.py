from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.forward.lesson import ForwardLesson

lesson_page(ForwardLesson)
