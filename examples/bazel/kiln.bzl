"""Builds a shadekiln workspace in shards, each of which is one hermetic action."""

def _kiln_workspace(ctx):
    folders = []
    for index in range(1, ctx.attr.shards + 1):
        folder = ctx.actions.declare_directory("{}/shard-{}".format(ctx.label.name, index))
        root = ctx.file.config.dirname or "."

        # kiln runs in the folder of workspace.toml, so the output's path has to lead back from there.
        back = "" if root == "." else "../" * len(root.split("/"))
        arguments = ctx.actions.args()
        arguments.add_all(["build", "--quiet", "--no-cache", "-C", root, "--out", back + folder.path])
        arguments.add("--shard", "{}/{}".format(index, ctx.attr.shards))
        if ctx.attr.profile:
            arguments.add("--profile", ctx.attr.profile)
        ctx.actions.run(
            executable = ctx.executable.kiln,
            arguments = [arguments],
            inputs = ctx.files.srcs + [ctx.file.config],
            outputs = [folder],
            mnemonic = "KilnShard",
            progress_message = "Compiling shard {} of %{{label}}".format(index),
        )
        folders.append(folder)
    return [DefaultInfo(files = depset(folders))]

kiln_workspace = rule(
    implementation = _kiln_workspace,
    doc = "Gives a folder of outputs for each shard, each with its own manifest.json.",
    attrs = {
        "config": attr.label(allow_single_file = ["workspace.toml"], mandatory = True),
        "srcs": attr.label_list(allow_files = True, doc = "Every shader, and all that they include."),
        "shards": attr.int(default = 1, doc = "Prefer a few: a shard shares no work with another."),
        "profile": attr.string(),
        "kiln": attr.label(allow_single_file = True, executable = True, cfg = "exec", mandatory = True),
    },
)
