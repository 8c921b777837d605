// The browser's half of static_explorer.py. `decode` is EncoderDecoder.decode, and `rank` is Reading.ranking.
for (const root of document.querySelectorAll(".blm-explorer:not([data-ready])")) {
    root.dataset.ready = "";
    const data = JSON.parse(root.querySelector("script").textContent);
    const unpack = text => new Float32Array(Uint8Array.from(atob(text), letter => letter.charCodeAt(0)).buffer);
    const [weights, biases, kernels, offset] = [data.weights, data.biases, data.kernels, data.offset].map(unpack);
    const [height, width] = data.shape, [channels, rows, columns] = data.maps;
    const tall = height - rows + 1, wide = width - columns + 1, size = weights.length / biases.length;

    const decode = code => {
        const answer = new Float64Array(height * width).fill(offset[0]);
        for (let cell = 0; cell < channels * rows * columns; cell++) {
            const value = code.reduce((sum, unit, n) => sum + unit * weights[cell * size + n], biases[cell]);
            if (value <= 0) continue;
            const kernel = Math.floor(cell / (rows * columns)) * tall * wide;
            const corner = (Math.floor(cell / columns) % rows) * width + (cell % columns);
            for (let y = 0; y < tall; y++)
                for (let x = 0; x < wide; x++) answer[corner + y * width + x] += value * kernels[kernel + y * wide + x];
        }
        return answer;
    };
    const dot = (one, other) => one.reduce((sum, value, n) => sum + value * other[n], 0);
    const rank = (problem, code) => {
        const answer = decode(code), vectors = unpack(problem.vectors);
        return problem.candidates.map((_, place) => {
            const vector = vectors.subarray(place * answer.length, (place + 1) * answer.length);
            return {place, cosine: dot(answer, vector) / (Math.sqrt(dot(answer, answer) * dot(vector, vector)) || 1)};
        }).sort((one, other) => other.cosine - one.cosine);
    };

    // Text goes in as text, and never as markup.
    const add = (parent, tag, settings = {}) => parent.appendChild(Object.assign(document.createElement(tag), settings));
    const choice = add(add(add(root, "p"), "label", {textContent: "Problem "}), "select");
    data.problems.forEach((problem, n) => add(choice, "option", {textContent: `${n + 1}. ${problem.context[0]}`}));
    choice.style.maxWidth = "100%";
    const context = add(root, "ol");
    const dials = Object.entries(data.units).map(([name, [start, stop]]) => {
        const line = add(root, "div", {className: "blm-dial"}), isDiscrete = name[0] === "c";
        add(line, "code", {textContent: name});
        const slider = add(line, "input", {type: "range", ariaLabel: name, step: isDiscrete ? 1 : "any"});
        const shown = add(line, "output"), label = add(line, "label");
        const mask = add(label, "input", {type: "checkbox", ariaLabel: `mask ${name}`});
        label.append(" mask");
        return {name, start, stop, isDiscrete, slider, shown, mask};
    });
    const reset = add(add(root, "p"), "button", {textContent: "Put the dials back"});
    const verdict = add(root, "p", {role: "status"}), table = add(root, "table");
    const headings = add(add(table, "thead"), "tr"), ranking = add(table, "tbody");
    for (const textContent of ["cosine", "label", "candidate"]) add(headings, "th", {textContent});

    const show = () => {
        const problem = data.problems[choice.selectedIndex], code = new Array(size).fill(0);
        for (const {start, isDiscrete, slider, shown, mask} of dials) {
            const value = slider.valueAsNumber;
            slider.disabled = mask.checked;
            shown.textContent = mask.checked ? "off" : value.toFixed(isDiscrete ? 0 : 2);
            if (!mask.checked) code[isDiscrete ? start + value : start] = isDiscrete ? 1 : value;
        }
        const ranked = rank(problem, code), top = ranked[0].cosine, spread = top - ranked.at(-1).cosine || 1;
        ranking.replaceChildren();
        for (const {place, cosine} of ranked) {
            const row = add(ranking, "tr"), bar = `${100 - 95 * (top - cosine) / spread}%`;
            row.dataset.cosine = cosine;
            const cells = [cosine.toFixed(4), problem.labels[place], problem.candidates[place]];
            const [first] = cells.map(textContent => add(row, "td", {textContent}));
            first.style.background = `linear-gradient(to right, #56b4e980 ${bar}, transparent ${bar})`;
            if (place === problem.correct) row.style.fontWeight = "bold";
        }
        const isSolved = ranked[0].place === problem.correct && ranked[1].cosine < top;
        verdict.textContent = `The solver picks the first row, and that is ${isSolved ? "right" : "wrong"}.`;
    };
    const load = () => {
        const problem = data.problems[choice.selectedIndex];
        context.replaceChildren();
        for (const textContent of problem.context) add(context, "li", {textContent});
        for (const {name, start, stop, isDiscrete, slider, mask} of dials) {
            const value = problem.units[name], reach = Math.max(data.reach, Math.abs(value));
            Object.assign(slider, isDiscrete ? {min: 0, max: stop - start - 1} : {min: -reach, max: reach}, {value});
            mask.checked = false;
        }
        show();
    };
    choice.onchange = reset.onclick = load;
    for (const {slider, mask} of dials) slider.oninput = mask.oninput = show;
    load();
}
