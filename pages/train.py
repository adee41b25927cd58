from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.train.lesson import Train

lesson_page(Train)
