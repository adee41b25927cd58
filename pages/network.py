from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.hosts.streamlit.sidebar import convolution_sidebar
from lcnn_viz.lessons.convolution import NETWORK

convolution_sidebar(NETWORK)
lesson_page(NETWORK)
