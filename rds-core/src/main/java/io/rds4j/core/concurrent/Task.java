package io.rds4j.core.concurrent;

/** An action that a {@link LinkedQueue} can hold, so that handing it to another thread works on a full heap. */
public abstract class Task extends LinkedQueue.Node<Task> implements Runnable {
    protected Task() {}

    /** Returns the action itself if it is a task, and otherwise wraps it. */
    public static Task of(Runnable action) {
        return action instanceof Task task
                ? task
                : new Task() {
                    @Override
                    public void run() {
                        action.run();
                    }
                };
    }
}
