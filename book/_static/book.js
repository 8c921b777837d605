// A click on a figure, or Enter, shows it at full size.
document.addEventListener("DOMContentLoaded", () => {
    const view = document.body.appendChild(document.createElement("dialog"));
    view.className = "blm-enlarged";
    view.addEventListener("click", () => view.close());
    for (const image of document.querySelectorAll("article img")) {
        const enlarge = () => {
            const close = Object.assign(document.createElement("button"), {textContent: "Close"});
            view.replaceChildren(close, Object.assign(new Image(), {src: image.src, alt: image.alt}));
            view.showModal();
        };
        Object.assign(image, {tabIndex: 0, title: "Click to enlarge", onclick: enlarge});
        image.addEventListener("keydown", event => {
            if (event.key === "Enter") {
                event.preventDefault();  // or the same key press would reach the button
                enlarge();
            }
        });
    }
});
