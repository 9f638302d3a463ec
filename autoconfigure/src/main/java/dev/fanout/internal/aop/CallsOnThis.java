package dev.fanout.internal.aop;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/**
 * Reports the calls and method references in one method whose receiver is the bean itself, and not, say, its injected
 * proxy. It follows the depth of the operand stack, and which of its slots hold the bean.
 */
final class CallsOnThis extends MethodVisitor {

    interface Listener {
        void called(String nameAndDescriptor, boolean onSuper);
    }

    /** One letter per opcode for the slots that it adds to the stack: D is -1, E is 0, F is 1, and so on. */
    private static final String DEPTH_CHANGES =
            "EFFFFFFFFGGFFFGGFFEEEFGFGFEEEEEEEEEEEEEEEEEEEEDEDEDDDDDCDCDEEEEEEEEEEEEEEEEEEEEBABABBBBDCFFFGGGEDCDC"
                    + "DCDCDCDCDCDCDCDCEEEEDDDDDDDCDCDCEFEFDDEEFFDEDEEEBDDBBDDDDDDCCCCCCCCEFEDDDCDCDEEEEEEEEEEFEEEDEEDDEEDD";

    private final String beanDescriptor;
    private final boolean inInnerClass;
    private final Listener listener;
    private final BitSet holdsBean = new BitSet();
    private final Map<Label, Integer> depthAt = new HashMap<>();
    private int depth;

    /** An inner class has the bean in a field; the bean's own class has it in local variable 0. */
    CallsOnThis(String beanDescriptor, boolean inInnerClass, Listener listener) {
        super(SpringAsmInfo.ASM_VERSION);
        this.beanDescriptor = beanDescriptor;
        this.inInnerClass = inInnerClass;
        this.listener = listener;
    }

    @Override
    public void visitVarInsn(int opcode, int variable) {
        if (opcode == Opcodes.ALOAD && variable == 0 && !inInnerClass) {
            holdsBean.set(depth);
        }
        visitInsn(opcode);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        int size = Type.getType(descriptor).getSize();
        boolean reads = opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC;
        pop((reads ? 0 : size) + (opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD ? 1 : 0));
        if (reads) {
            holdsBean.set(depth, inInnerClass && name.startsWith("this$") && descriptor.equals(beanDescriptor));
            depth += size;
        }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean hasReceiver = opcode != Opcodes.INVOKESTATIC;
        if (call(descriptor, hasReceiver) && hasReceiver) {
            listener.called(name + descriptor, opcode == Opcodes.INVOKESPECIAL);
        }
    }

    /** A bound method reference captures its receiver and nothing else. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        if (call(descriptor, false) && arguments.length > 1 && arguments[1] instanceof Handle referenced) {
            listener.called(referenced.getName() + referenced.getDesc(), false);
        }
    }

    /** Returns whether the first of the values that the call takes is the bean. */
    private boolean call(String descriptor, boolean hasReceiver) {
        int sizes = Type.getArgumentsAndReturnSizes(descriptor);
        int taken = (sizes >> 2) - (hasReceiver ? 0 : 1);
        boolean onBean = taken > 0 && taken <= depth && holdsBean.get(depth - taken);
        pop(taken);
        depth += sizes & 3;
        return onBean;
    }

    @Override
    public void visitInsn(int opcode) {
        pop('E' - DEPTH_CHANGES.charAt(opcode));
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        visitInsn(opcode);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        visitInsn(opcode);
    }

    @Override
    public void visitLdcInsn(Object constant) {
        depth += constant instanceof Long || constant instanceof Double ? 2 : 1;
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        pop(dimensions - 1);
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        visitInsn(opcode);
        depthAt.put(target, depth);
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
        visitSwitch(otherwise, cases);
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
        visitSwitch(otherwise, cases);
    }

    private void visitSwitch(Label otherwise, Label[] cases) {
        visitJumpInsn(Opcodes.TABLESWITCH, otherwise);
        for (Label each : cases) {
            depthAt.put(each, depth);
        }
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
        depthAt.put(handler, 1);
    }

    @Override
    public void visitLabel(Label label) {
        pop(depth - depthAt.getOrDefault(label, depth));
    }

    /** A negative count pushes. */
    private void pop(int slots) {
        int remaining = Math.max(depth - slots, 0);
        if (remaining < depth) {
            holdsBean.clear(remaining, depth);
        }
        depth = remaining;
    }
}
