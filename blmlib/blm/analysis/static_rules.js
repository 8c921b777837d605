// The browser's half of static_explorer.py for a rule reader. `rank` is Explanation.ranking.
for (const root of document.querySelectorAll(".blm-rules:not([data-ready])")) {
    root.dataset.ready = "";
    const data = JSON.parse(root.querySelector("script").textContent);
    const rank = (problem, values) => {
        const used = values.map((value, variable) => [variable, value]).filter(([, value]) => value !== null);
        return problem.closeness.map((read, place) => ({
            place,
            cosine: used.reduce((sum, [variable, value]) => sum + read[variable][value], 0) / (used.length || 1),
        })).sort((one, other) => other.cosine - one.cosine);
    };

    // Text goes in as text, and never as markup.
    const add = (parent, tag, settings = {}) => parent.appendChild(Object.assign(document.createElement(tag), settings));
    const choice = add(add(add(root, "p"), "label", {textContent: "Problem "}), "select");
    data.problems.forEach((problem, n) => add(choice, "option", {textContent: `${n + 1}. ${problem.context[0]}`}));
    choice.style.maxWidth = "100%";
    const context = add(root, "ol"), reasons = add(root, "ul");
    const dials = data.variables.map(({title, levels}) => {
        const dial = add(add(add(root, "div"), "label", {textContent: `${title} `}), "select", {ariaLabel: title});
        for (const textContent of [...levels, "(ignore it)"]) add(dial, "option", {textContent});
        return dial;
    });
    const reset = add(add(root, "p"), "button", {textContent: "Put the variables back"});
    const verdict = add(root, "p", {role: "status"}), table = add(root, "table");
    const headings = add(add(table, "thead"), "tr"), ranking = add(table, "tbody");
    for (const textContent of ["cosine", "candidate"]) add(headings, "th", {textContent});

    const show = () => {
        const problem = data.problems[choice.selectedIndex];
        const ranked = rank(problem, dials.map(dial => dial.selectedIndex < dial.length - 1 ? dial.selectedIndex : null));
        ranking.replaceChildren();
        for (const {place, cosine} of ranked.slice(0, data.shown)) {
            const row = add(ranking, "tr");
            row.dataset.cosine = cosine;
            for (const textContent of [cosine.toFixed(3), problem.candidates[place]]) add(row, "td", {textContent});
            if (place === problem.correct) row.style.fontWeight = "bold";
        }
        const isSolved = ranked[0].place === problem.correct && ranked[1].cosine < ranked[0].cosine;
        verdict.textContent = `The solver picks the first row, and that is ${isSolved ? "right" : "wrong"}.`;
    };
    const load = () => {
        const problem = data.problems[choice.selectedIndex];
        for (const [list, lines] of [[context, problem.context], [reasons, problem.reasons]]) {
            list.replaceChildren();
            for (const textContent of lines) add(list, "li", {textContent});
        }
        dials.forEach((dial, variable) => dial.selectedIndex = problem.units[variable]);
        show();
    };
    choice.onchange = reset.onclick = load;
    for (const dial of dials) dial.onchange = show;
    load();
}
