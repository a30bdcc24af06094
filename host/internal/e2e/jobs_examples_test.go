package e2e

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcell/hookcell/host/internal/hosttest"
)

func TestTheFixAndTriageRulesPassTheirCases(t *testing.T) {
	for _, folder := range []string{"rules-examples/fix", "rules-examples/triage"} {
		test := exec.CommandContext(t.Context(), hosttest.Binary(t), "rules", "test", hosttest.GoRule(t, folder), hosttest.Path(folder+"/rule.test.yaml"))
		test.Env = []string{"HOME=" + t.TempDir()}
		output, err := test.CombinedOutput()
		require.NoError(t, err, "%s", output)
		t.Logf("%s", output)
	}
}
