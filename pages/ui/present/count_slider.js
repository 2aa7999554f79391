// Plotly's slider redraws the picture by itself. This reports where it was let go.
export default function ({ setStateValue }) {
  let before;
  const count = () => {
    const slider = document.querySelector(".st-key-picture .js-plotly-plot")?.layout?.sliders?.[0];
    return slider && Number(slider.steps[slider.active].label);
  };
  const grab = () => (before = count());
  const release = () => count() && count() !== before && setStateValue("count", count());
  addEventListener("pointerdown", grab, true);
  addEventListener("pointerup", release, true);
  return () => {
    removeEventListener("pointerdown", grab, true);
    removeEventListener("pointerup", release, true);
  };
}
