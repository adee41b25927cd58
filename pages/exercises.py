from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.exercises.lesson import Exercises

lesson_page(Exercises)
