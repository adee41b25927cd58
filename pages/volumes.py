from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.lessons.volumes.lesson import Volumes

lesson_page(Volumes)
