package omnicontrolplane

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
)

func TestACallThatWasNotMadeIsNoAnswer(t *testing.T) {
	g, p := NewWithT(t), &pass{controlPlane: &controlplanev1.OmniControlPlane{}}
	var kept answer
	ask := func(reply error) error { return kept.get("v1.34.4", p, func() error { return reply }) }
	refusal := errors.New("an API in use is removed")
	g.Expect(ask(omni.ErrBusy)).To(MatchError(omni.ErrBusy))
	g.Expect(ask(refusal)).To(MatchError(refusal))
	g.Expect(ask(nil)).To(MatchError(refusal), "a real answer stands for a while")
}
