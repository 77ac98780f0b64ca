package opennebula

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// markedImage has a hold for each letter: in force if upper-case, else released.
func markedImage(state one.ImageState, holds string, vms ...int) *one.Image {
	image := &one.Image{State: state, VMs: vms}
	image.Template = image.Template.With("LABELS", "theirs,mark")
	for _, letter := range strings.Split(holds, "") {
		value := "namespace/name"
		if letter != strings.ToUpper(letter) {
			value = holdReleased
		}
		image.Template = image.Template.With(holdPrefix+strings.ToUpper(letter), value)
	}
	return image
}

func TestImageSteps(t *testing.T) {
	const ownVM, otherVM = 1, 2
	for name, tc := range map[string]struct {
		remote         *one.Image
		inDoubt        bool
		provide, letGo imageStep
	}{
		"absent":                    {nil, false, importImage, leaveImage},
		"absent after a lost reply": {nil, true, importImage, awaitImage},
		"without the mark":          {&one.Image{State: one.ImageReady, VMs: []int{ownVM}}, false, reportForeignImage, leaveImage},
		"copying":                   {markedImage(one.ImageLocked, "A"), false, awaitImage, awaitImage},
		"copying for two":           {markedImage(one.ImageLocked, "AB"), false, awaitImage, releaseImage},
		"ours alone":                {markedImage(one.ImageReady, "Ab"), false, useImage, deleteImage},
		"shared":                    {markedImage(one.ImageReady, "AB"), false, useImage, releaseImage},
		"another's":                 {markedImage(one.ImageReady, "aB"), false, holdImage, leaveImage},
		"released by all":           {markedImage(one.ImageReady, "ab"), false, holdImage, deleteImage},
		"shared, under our VM":      {markedImage(one.ImageUsed, "AB", ownVM), false, useImage, awaitImageVMs},
		"under a stranger's VM":     {markedImage(one.ImageUsed, "A", otherVM), false, useImage, releaseImage},
		"left to a stranger's VM":   {markedImage(one.ImageUsed, "a", otherVM), false, holdImage, leaveImage},
		"failed for two":            {markedImage(one.ImageError, "AB"), false, reportBrokenImage, deleteImage},
		"disabled for two":          {markedImage(one.ImageDisabled, "AB"), false, reportBrokenImage, releaseImage},
		"being deleted":             {markedImage(one.ImageDeleting, "b"), false, awaitImage, leaveImage},
	} {
		s := imageSituation{remote: tc.remote, inDoubt: tc.inDoubt, mark: "mark", hold: holdPrefix + "A", ownVMs: map[int]bool{ownVM: true}}
		NewWithT(t).Expect([]imageStep{s.toProvide(), s.toLetGo()}).To(Equal([]imageStep{tc.provide, tc.letGo}), name)
	}
}

// Looks and writes of several holders interleave freely, as those of separate management clusters do.
func TestAnImageGoesWithItsLastHolderInAnyOrder(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(5, 3))
	for round := range 500 {
		holders := "ABCD"[:1+random.IntN(4)]
		remote, stays := markedImage(one.ImageReady, holders), random.IntN(2)
		planned := map[string]imageStep{}
		for leaving := strings.Split(holders[stays:], ""); len(leaving) > 0; {
			i := random.IntN(len(leaving))
			hold := holdPrefix + leaving[i]
			step := planned[hold]
			delete(planned, hold)
			switch {
			case step == "":
				planned[hold] = imageSituation{remote: remote, mark: "mark", hold: hold}.toLetGo()
			case step == releaseImage && remote != nil:
				remote.Template = remote.Template.With(hold, holdReleased)
			case step == deleteImage:
				remote = nil
			case step == leaveImage:
				leaving = append(leaving[:i], leaving[i+1:]...)
			}
		}
		g.Expect(remote != nil).To(Equal(stays == 1), "round "+strconv.Itoa(round))
	}
}

func TestImportIdentity(t *testing.T) {
	g := NewWithT(t)
	talos := func(version string, extensions ...string) infrav1.OpenNebulaImageSource {
		return infrav1.OpenNebulaImageSource{Talos: &infrav1.TalosImage{FactoryURL: "https://factory.example", Version: version, Extensions: extensions}}
	}
	const url = "https://files.example/Linux_1.qcow2"
	// Images in OpenNebula have these names for good.
	g.Expect(identifyImport(infrav1.OpenNebulaImageSource{URL: url}).name()).To(Equal("omnebula-linux-1-qcow2-1c5a7d7d826fa5a1"))

	spelledOut := talos("v1.12.6", "x/a", "x/b")
	spelledOut.Talos.FactoryURL, spelledOut.Talos.Architecture, spelledOut.Datastore = "https://factory.example/", "amd64", named("default")
	g.Expect(identifyImport(talos("1.12.6", "x/b", "x/a"))).To(Equal(identifyImport(spelledOut)))

	names := map[string]bool{}
	for _, source := range []infrav1.OpenNebulaImageSource{
		talos("v1.12.6"), talos("v1.12.7"), talos("v1.12.6", "x/a"), {URL: url}, {URL: url + "?v=2"}, {URL: url, Checksum: "md5:00"},
		{URL: url, Datastore: named("archive")}, {URL: url, Datastore: &infrav1.OpenNebulaReference{ID: new(int32(101))}},
		{URL: "https://files.example/___"}, {URL: url + strings.Repeat("-x", 200)},
	} {
		id := identifyImport(source)
		g.Expect(names).NotTo(HaveKey(id.name()))
		names[id.name()] = true
		g.Expect(len(id.name())).To(BeNumerically("<=", 128))
		g.Expect(validation.IsDNS1123Subdomain(id.objectName("one", ""))).To(BeEmpty())
		g.Expect(id.objectName("one", "")).NotTo(BeElementOf(id.objectName("two", ""), id.objectName("one", "east")))
	}
}
