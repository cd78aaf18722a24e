// Loading TypeScript and the types of Node takes seconds, and a process for each project would spend
// minutes on that. So Nx hands a check all the projects that are not in its cache as one batch, and
// still caches the result of each project by itself.

/** @typedef {{ root: string, options: object }} CheckedProject */

/**
 * Makes Nx's two forms of an executor from one check. The check returns each project's problems as
 * text, in the order of the projects. The text is empty for a project that passes.
 * @type {(check: (projects: CheckedProject[]) => string[] | Promise<string[]>) => object}
 */
export const executorOf = (check) => ({
  async single(options, { projectName, projectsConfigurations }) {
    const { root } = projectsConfigurations.projects[projectName];
    const [problems] = await check([{ root, options }]);
    process.stdout.write(problems);
    return { success: problems === '' };
  },

  // Nx prints only the results that are yielded, not those that are returned.
  async *batch(taskGraph, options) {
    const tasks = Object.values(taskGraph.tasks);
    const problems = await check(
      tasks.map(({ id, projectRoot }) => ({ root: projectRoot, options: options[id] })),
    );
    for (const [index, { id }] of tasks.entries()) {
      const terminalOutput = problems[index];
      yield { task: id, result: { success: terminalOutput === '', terminalOutput } };
    }
  },
});
