package checkout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcell/hookcell/host/internal/confine"
)

// pipelines are the paths that tell a CI system what to run with the
// repository's secrets.
var pipelines = []string{
	".github/workflows", ".github/actions", ".gitea/workflows", ".forgejo/workflows", ".gitlab-ci.yml", ".gitlab/ci",
	".circleci", ".buildkite", ".woodpecker", ".woodpecker.yml", ".woodpecker.yaml", ".drone.yml", ".travis.yml",
	"azure-pipelines.yml", "bitbucket-pipelines.yml", "jenkinsfile",
}

// isPipeline also matches a file or link that would take the place of a parent.
func isPipeline(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(pipelines, func(pipeline string) bool { return confine.Within(name, pipeline) || confine.Within(pipeline, name) })
}

// checkForeignPipelines keeps a fork's workflow changes from riding along onto
// a branch, where they would run with the repository's secrets.
func checkForeignPipelines(ctx context.Context, ledger git, o origin, head tree) error {
	if !o.Foreign {
		return nil
	}
	shared, err := readTree(ctx, ledger, o.MergeBase)
	if err != nil {
		return err
	}
	changed := head.differences(shared)
	if i := slices.IndexFunc(changed, isPipeline); i >= 0 {
		return fmt.Errorf("%w: commit %s is on no branch of the repository and changes the workflow file %q", ErrRefused, o.Head, changed[i])
	}
	return nil
}
