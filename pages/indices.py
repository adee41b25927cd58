from lcnn_viz.hosts.streamlit.indices import index_finder
from lcnn_viz.hosts.streamlit.page import lesson_page
from lcnn_viz.hosts.streamlit.sidebar import convolution_sidebar
from lcnn_viz.lessons.convolution import INDICES

convolution_sidebar(INDICES)
index_finder()
lesson_page(INDICES)
