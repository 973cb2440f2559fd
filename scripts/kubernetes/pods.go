//go:build ignore

// Command pods decodes manifests strictly against Kubernetes' API types, checks what they say of
// each other, and prints a line for each pod: NAME USER HOSTNAME VOLUMES ARG..., where VOLUMES is
// PATH=SECRET,... with no SECRET for a writable one. scripts/kubernetes.sh builds it in a module of its own.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

var services = map[string]*core.Service{}

func main() {
	scheme := runtime.NewScheme()
	check(errors.Join(core.AddToScheme(scheme), apps.AddToScheme(scheme), policy.AddToScheme(scheme)))
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, path := range os.Args[1:] {
		log.SetPrefix(path + ": ")
		f, err := os.Open(path)
		check(err)
		documents := yaml.NewYAMLReader(bufio.NewReader(f))
		for text, err := documents.Read(); err != io.EOF; text, err = documents.Read() {
			check(err)
			object, _, err := decoder.Decode(text, nil, nil)
			check(err)
			switch o := object.(type) {
			case *core.Service:
				services[o.Name] = o
			case *apps.Deployment:
				printPods(o.Name, *o.Spec.Replicas, o.Spec.Selector, o.Spec.Template, nil)
			case *apps.StatefulSet:
				for _, claim := range o.Spec.VolumeClaimTemplates {
					o.Spec.Template.Spec.Volumes = append(o.Spec.Template.Spec.Volumes, core.Volume{Name: claim.Name})
				}
				printPods(o.Name, *o.Spec.Replicas, o.Spec.Selector, o.Spec.Template, services[o.Spec.ServiceName])
			}
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func printPods(name string, replicas int32, selector *meta.LabelSelector, pod core.PodTemplateSpec, service *core.Service) {
	selects := func(wanted map[string]string) bool { return labels.SelectorFromSet(wanted).Matches(labels.Set(pod.Labels)) }
	if !selects(selector.MatchLabels) {
		log.Fatalf("%s does not select its own pods", name)
	}
	container := pod.Spec.Containers[0]
	var volumes []string
	for _, mount := range container.VolumeMounts {
		i := slices.IndexFunc(pod.Spec.Volumes, func(v core.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			log.Fatalf("%s has no volume %s", name, mount.Name)
		}
		volumes = append(volumes, mount.MountPath+"="+cmp.Or(pod.Spec.Volumes[i].Secret, new(core.SecretVolumeSource)).SecretName)
	}
	for i := range replicas {
		self, hostname, args := fmt.Sprint(name, "-", i), "-", strings.Join(container.Args, " ")
		if service != nil && service.Spec.ClusterIP == core.ClusterIPNone && selects(service.Spec.Selector) {
			hostname = self + "." + service.Name
		}
		for _, variable := range container.Env {
			if variable.ValueFrom != nil && variable.ValueFrom.FieldRef.FieldPath == "metadata.name" {
				args = strings.ReplaceAll(args, "$("+variable.Name+")", self)
			}
		}
		fmt.Println(self, *pod.Spec.SecurityContext.RunAsUser, hostname, strings.Join(volumes, ","), args)
	}
}
