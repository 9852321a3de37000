# The demo: a generated glTF scene is converted, dumped and rendered.

DEMO_SCENE = $(BUILD)/demo/scene.sblob

.PHONY: demo
demo: $(DEMO_SCENE) ## Convert, dump and render a small scene, into build/demo
	$(COMMAND) dump $<
	$(COMMAND) render $< -o $(BUILD)/demo/scene.png $(RENDER_FLAGS)

$(BUILD)/demo/scene.gltf: samples/demo_scene.py
	$(call show,GEN) $(PYTHON) $< $@

$(DEMO_SCENE): $(BUILD)/demo/scene.gltf $(COMMAND)
	$(COMMAND) convert $< -o $@
