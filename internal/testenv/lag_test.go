package testenv

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestDelaysDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := NewWithT(t), time.Now()
		body := delayed(io.NopCloser(iotest.OneByteReader(strings.NewReader("events"))), time.Hour)
		g.Expect(io.ReadAll(body)).To(BeEquivalentTo("events"))
		g.Expect(time.Since(began)).To(Equal(time.Hour), "on the simulated clock")
		g.Expect(body.Close()).To(Succeed())
	})
}
