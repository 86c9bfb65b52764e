name: ngplan
description: Plans a change to EKS managed nodegroups, and keeps one pull-request comment up to date with the plan.

inputs:
  arguments:
    description: What follows `ngplan plan`, without --format. It is split as a shell would split it, and nothing in it is expanded.
    required: true
  comment-key:
    description: Tells this plan's comment from those of other plans on the same pull request.
    default: plan
  package:
    description: A wheel of ngplan, as a path or a URL. The default is the wheel in the GitHub release of this action's version.
    default: ""
  github-token:
    description: It needs to write pull requests.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: That of `ngplan plan`. The step fails unless it is 0.
    value: ${{ steps.plan.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      # Inputs reach the script through its environment alone, so no shell ever reads them.
      run: python3 -B "$GITHUB_ACTION_PATH/scripts/action"
      env:
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
