from lcnn_viz.hosts.streamlit.cnn import cnn_page
from lcnn_viz.lessons.cnn import BACKWARD

cnn_page(BACKWARD)
