// Runs in the page, for driver.py.
(({ player }, [name, ...rest]) => {
  const { stage } = player;
  const titleOf = (panel) => String(stage.expressions.value(panel.data.title)[0]);
  const titled = (title) => {
    const panel = stage.panels.find((each) => titleOf(each).startsWith(title));
    if (!panel) throw new Error(`No "${title}" among: ${stage.panels.map(titleOf).join(" | ")}`);
    return panel;
  };
  const probes = {
    show: (scene, pin) => player.show(scene, { pin, jump: Math.random() }),
    choose: (kind, index) => {
      player.pointedAt = undefined;
      player.choose({ kind, index });
    },
    place: (title, cell) => {
      const box = titled(title).boxOf(cell);
      const { left, top } = stage.element.getBoundingClientRect();
      if (!box) throw new Error(`Cell ${cell} of "${title}" is not on show`);
      return [left + box.x + box.width / 2, top + box.y + box.height / 2];
    },
    lit: (title) => {
      const panel = titled(title);
      const { context } = stage.top;
      const { width, height } = context.canvas;
      const pixels = context.getImageData(0, 0, width, height).data;
      const scale = width / stage.width;
      const opaque = (x, y) =>
        pixels[4 * (Math.floor(y * scale) * width + Math.floor(x * scale)) + 3] === 255;
      return panel.shown().cells.filter((cell) => {
        const { x, y, width, height } = panel.boxOf(cell);
        return [0.3, 0.5, 0.7].every((a) =>
          [0.3, 0.5, 0.7].every((b) => opaque(x + a * width, y + b * height))
        );
      }).sort((a, b) => a - b);
    },
    labels: (title) => {
      const panel = titled(title);
      const { cells } = panel.shown();
      return stage.labelsOf(panel, cells).map((label, i) => [cells[i], label]);
    },
  };
  return probes[name](...rest);
});
