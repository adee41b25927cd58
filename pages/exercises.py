from lcnn_viz.hosts.streamlit.exercises import practice
from lcnn_viz.hosts.streamlit.exercises_sidebar import exercises_sidebar
from lcnn_viz.hosts.streamlit.page import finish, heading, prose
from lcnn_viz.lessons.exercises.lesson import EXERCISES

exercises_sidebar()
heading(EXERCISES.title, EXERCISES.lead)
practice()
prose(EXERCISES.prose)
finish(EXERCISES.slug, EXERCISES.groups)
