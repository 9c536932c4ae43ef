# Runs this account's tests. In the repository's settings, give it:
#   REMITS_CLI       a variable: where pip finds remits-cli, such as git+https://git.example.com/remits-cli.git@COMMIT
# It then tests on a platform of its own. To test on your team's, where a green run counts for a landing, add:
#   REMITS_BASE_URL  a variable: that platform's address
#   REMITS_TOKEN     a secret: from `remits-cli platform tokens create --name ci`
# To make what is merged into trunk live there, also add:
#   REMITS_LANDING_TOKEN  a secret: from `remits-cli platform tokens create --name landing --prod write`
name: Components

on:
  pull_request:
  push:

permissions:
  contents: read

jobs:
  test:
    if: github.event_name == 'pull_request' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: "."
    env:
      REMITS_BASE_URL: ${{ vars.REMITS_BASE_URL }}
      REMITS_WORKSPACE: ci-${{ github.run_id }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install remits-cli
        run: pip install "${REMITS_CLI:?Set this repository variable to where pip finds remits-cli}"
        env:
          REMITS_CLI: ${{ vars.REMITS_CLI }}
      - name: Install Groovy
        if: env.REMITS_BASE_URL == '' && hashFiles('**/components/**/*.groovy') != ''
        run: |
          "$CONDA/bin/conda" create --quiet --yes --prefix "$RUNNER_TEMP/groovy" --override-channels --channel conda-forge groovy=4 openjdk=21
          echo "$RUNNER_TEMP/groovy/bin" >> "$GITHUB_PATH"
          echo "JAVA_HOME=$RUNNER_TEMP/groovy/lib/jvm" >> "$GITHUB_ENV"
      - name: Start a platform
        if: env.REMITS_BASE_URL == ''
        run: remits-cli init
      - name: Test
        run: remits-cli test run --junit reports/tests.xml --coverage-xml reports/coverage.xml
        env:
          REMITS_TOKEN: ${{ secrets.REMITS_TOKEN }}
      - name: Land
        if: github.event_name == 'push' && env.REMITS_BASE_URL != ''
        run: if [ -n "$REMITS_TOKEN" ]; then remits-cli components sync --over-reservations; fi
        env:
          REMITS_TOKEN: ${{ secrets.REMITS_LANDING_TOKEN }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: reports
          path: "./reports"
