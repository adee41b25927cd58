"""The shipped nginx configuration, moved to free ports on loopback."""

import shutil

from benchmarks.harness import free_port, running_app
from lcnn_viz.paths import HOME

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
SHIPPED = HOME / "deploy" / "nginx.conf"
AROUND = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http { access_log off; client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
       uwsgi_temp_path uwsgi; scgi_temp_path scgi; include site.conf; }"""


def running_nginx(folder, replicas, file=SHIPPED):
    port = free_port()
    site = file.read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
    for shipped, replica in zip(("127.0.0.1:8501", "127.0.0.1:8502"), replicas, strict=True):
        site = site.replace(shipped, replica.url.removeprefix("http://"))
    (folder / "site.conf").write_text(site)
    (folder / "nginx.conf").write_text(AROUND)
    return running_app([NGINX, "-e", "stderr", "-p", str(folder), "-c", "nginx.conf"], port=port)
