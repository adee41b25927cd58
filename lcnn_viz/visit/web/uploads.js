// The controls for a student's own data. Each hands over a file, and Python reads it.
/** @import { Widget } from "./types.d.ts" */
import { asArchive } from "./tar.js";
import { bringIntoView, element, write } from "./dom.js";

const NO_CAMERA = "There is no camera, or it was refused. Browsers allow it only on localhost or over HTTPS.";

/** @type {Record<string, Widget>} */
export const FILE_WIDGETS = {
  file: ({ name, label, several }, page) => {
    const input = element("input", { type: "file", multiple: several, ariaLabel: label });
    input.onchange = () => {
      if (input.files?.length) page.upload(name, [...input.files]);
      input.value = ""; // The same file can be chosen again, once it is mended.
    };
    return { root: element("label", {}, label, element("small", {}, "Click, or drop a file here"), input) };
  },
  folder: ({ name, label }, page) => {
    const input = element("input", { type: "file", webkitdirectory: true, hidden: true });
    input.onchange = () => {
      if (input.files?.length) page.upload(name, [asArchive([...input.files])]);
      input.value = "";
    };
    const button = element("button", { type: "button", onclick: () => input.click() }, label);
    return { root: element("div", {}, button, input) };
  },
  paste: ({ name, label, placeholder = "1 0 -1\n2 0 -2\n1 0 -1", submit = "Use these numbers" }, page) => {
    const box = element("textarea", { rows: 4, placeholder });
    const onclick = () => page.upload(name, [new File([box.value], "Pasted text")]);
    return {
      root: element(
        "div",
        {},
        element("label", {}, label, box),
        element("button", { onclick }, submit),
      ),
    };
  },
  camera: ({ name, label }, page) => {
    const video = element("video", { autoplay: true, playsInline: true, muted: true });
    const button = element("button", { disabled: true }, label);
    const root = element("div", {}, video, button);
    video.onplaying = () => button.disabled = false;
    button.onclick = () => {
      const canvas = element("canvas", { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d")?.drawImage(video, 0, 0);
      canvas.toBlob(
        (photo) => photo && page.upload(name, [new File([photo], "Camera photo")]),
        "image/jpeg",
        0.92,
      );
    };
    watch(video).catch(() => root.replaceChildren(element("p", { role: "alert" }, NO_CAMERA)));
    return { root };
  },
  card: (_, page) => {
    const caption = element("span");
    const holder = element("div");
    const root = element("div", { role: "group" }, caption, holder);
    let shown = "";
    return {
      root,
      holder,
      update(control) {
        root.ariaLabel = control.label;
        write(caption, control.label);
        if (page.followsUpload && shown !== JSON.stringify(control)) bringIntoView(root);
        shown = JSON.stringify(control);
      },
    };
  },
  preview: ({ label }) => {
    const body = element("tbody");
    const caption = element("caption", {}, `${label}. Struck-out cells are skipped.`);
    /** @param {[text: string, skipped: boolean]} cell */
    const drawn = ([text, skipped]) => element("td", {}, skipped ? element("s", {}, text) : text);
    return {
      root: element(
        "div",
        { tabIndex: 0, role: "region", ariaLabel: label },
        element("table", {}, caption, body),
      ),
      update: ({ value }) =>
        body.replaceChildren(
          .../** @type {[string, boolean][][]} */ (value).map((row) => element("tr", {}, ...row.map(drawn))),
        ),
    };
  },
};

/** The camera is on only while its picture is on the page. @param {HTMLVideoElement} video */
async function watch(video) {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
  video.srcObject = stream;
  const timer = setInterval(() => {
    if (video.isConnected) return;
    stream.getTracks().forEach((track) => track.stop());
    clearInterval(timer);
  }, 300);
}
