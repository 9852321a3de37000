/* use_output_calls IN.sblob OUT...: writes each output on a thread of its own, in the environment's
 * locale. An output that scb_export does not know gets the raw pixels of a small picture. */
#include <sceneblob/io.h>

#include <locale.h>
#include <pthread.h>
#include <stdio.h>

enum { MAX_OUTPUTS = 16 };

typedef struct task {
    pthread_t thread;
    const scb_scene *scene;
    const char *path;
    scb_error err;
} task;

static void *write_output(void *argument)
{
    task *t = argument;
    scb_picture picture = {0};
    if (scb_can_export(t->path))
        scb_export(t->scene, t->path, NULL, &t->err);
    else if (scb_render(t->scene, &(scb_render_options){.width = 48}, &picture, &t->err) == SCB_OK)
        scb_write_file(t->path, picture.srgb, (size_t)3 * picture.width * picture.height, &t->err);
    scb_free_picture(&picture);
    return NULL;
}

int main(int argc, char **argv)
{
    scb_scene *scene;
    task tasks[MAX_OUTPUTS] = {0};
    int count = argc - 2, status = 0;
    if (count < 1 || count > MAX_OUTPUTS || scb_open(argv[1], NULL, &scene, NULL) != SCB_OK)
        return 2;
    setlocale(LC_ALL, "");
    printf("%.1f\n", 0.5);
    for (int i = 0; i < count; i++) {
        tasks[i] = (task){.scene = scene, .path = argv[2 + i]};
        if (pthread_create(&tasks[i].thread, NULL, write_output, &tasks[i]) != 0)
            return 2;
    }
    for (int i = 0; i < count; i++) {
        pthread_join(tasks[i].thread, NULL);
        fputs(tasks[i].err.message, stderr);
        status |= tasks[i].err.status != SCB_OK;
    }
    scb_close(scene);
    return status;
}
