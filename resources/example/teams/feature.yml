description: A lead, a builder in a worktree, and a reviewer
# The task goes to the first. Each name finds its agent file, and fields here go over that.
agents:
  - lead
  - name: builder
    worktree: true
  - reviewer
family-limits:
  turns: 60
